/* Programs linked against LLVM's libomptarget ask for it by name and symbol version. This
   empty library has both, and brings in libtofrom.so, which has the symbols. */
int tofrom_stands_in_for_libomptarget;
