/* The little of an MPI library that a serial build of a program may come with. */
#include <string.h>

int MPI_Init(int *argc, char ***argv) { return 0; }

int PMPI_Get_library_version(char *text, int *length) {
  strcpy(text, "Homemade MPI 0.1\nfor one rank");
  return 0;
}

int MPI_Allreduce(const void *sent, void *received, int count, int size, int op, int comm) {
  memcpy(received, sent, count * size);
  return 0;
}
