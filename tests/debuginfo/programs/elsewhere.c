short elsewhere[6];
