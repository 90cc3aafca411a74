/* Marks the functions of the SDK. The build reads these marks to generate the vendor-named
 * libraries, so a function that is declared is always defined and exported. */
#ifndef UNCANNY_EXPORT_H
#define UNCANNY_EXPORT_H

#ifdef __cplusplus
#define UNCANNY_API extern "C" __attribute__((visibility("default")))
#else
#define UNCANNY_API __attribute__((visibility("default")))
#endif

#endif
