// Packs and unpacks a table of numbers, quickly and thoroughly.
#include <stdio.h>
#include <string.h>

int compress2(void *, unsigned long *, const void *, unsigned long, int);
int uncompress(void *, unsigned long *, const void *, unsigned long);

static char text[1 << 19], packed[1 << 19], unpacked[1 << 19];

int main(void) {
  unsigned long length = 0;
  for (unsigned row = 0; length < sizeof text - 64; row++)
    length += sprintf(text + length, "row %u has %u of %x\n", row, row * row % 977, row * 2654435761u >> 22);
  for (int level = 1; level <= 6; level += 5) {
    unsigned long size = sizeof packed, restored = sizeof unpacked;
    if (compress2(packed, &size, text, length, level) || uncompress(unpacked, &restored, packed, size)) return 1;
    printf("%lu %d\n", size, memcmp(text, unpacked, length));
  }
}
