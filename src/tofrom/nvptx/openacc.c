/* The one OpenACC routine that a kernel may call. The number is acc_device_host's. */
int acc_on_device(int type) { return type > 2; }
