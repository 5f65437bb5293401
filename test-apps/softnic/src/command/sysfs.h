/* Keeps the copies of the files in /sys and /dev by which programs find and describe a device. */
#pragma once

/* Makes them match the device's settings. */
void publish_device(int device);
