// Something for the commands in the README to work on.

unsigned hours(unsigned time) {
  unsigned minute_start = time - time % 60;
  return minute_start / 3600;
}

int is_night(unsigned time) {
  unsigned hour = hours(time) % 24;
  return hour == 22 || hour == 23 || hour < 6;
}
