/* Linked into a program in front of __tgt_register_lib, to list the PTX among its images. */
struct image {
  const void *begin, *end, *first_entry, *end_of_entries;
};

struct descriptor {
  int image_count;
  const struct image *images;
  const void *first_entry, *end_of_entries;
};

enum { MOST_IMAGES = 8 };

static const unsigned char ptx[] = {
#embed <gpu.ptx>
};
static struct image images[MOST_IMAGES];
static struct descriptor extended;

void __real___tgt_register_lib(struct descriptor *descriptor);
void __real___tgt_unregister_lib(struct descriptor *descriptor);

[[gnu::visibility("hidden")]] void __wrap___tgt_register_lib(const struct descriptor *original) {
  extended = *original;
  int count = 0;
  for (; count < original->image_count && count < MOST_IMAGES - 1; count++)
    images[count] = original->images[count];
  images[count] =
      (struct image){ptx, ptx + sizeof ptx, original->first_entry, original->end_of_entries};
  extended.image_count = count + 1;
  extended.images = images;
  __real___tgt_register_lib(&extended);
}

[[gnu::visibility("hidden")]] void __wrap___tgt_unregister_lib(const struct descriptor *) {
  __real___tgt_unregister_lib(&extended);
}
