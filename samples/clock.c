// Something for the commands in the README to work on.

int on_the_hour(unsigned time) {
  unsigned seconds = time % 60, minutes = time / 60 % 60;
  return seconds == 0 && minutes == 0;
}
