/* The one OpenACC routine that a kernel may call. The number is acc_device_host's. */
int acc_on_device(int type) { return type > 2; }

/* A region inside another has one thread here, even if the outer one has only one too. */
int tofrom_acc_is_workers_turn(void) { return 1; }
