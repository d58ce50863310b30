struct Homed {
  Homed();
  int first, second;
};
