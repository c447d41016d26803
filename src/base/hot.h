#ifndef RATION_HOT_H
#define RATION_HOT_H

/* For the steps of a plain take, which is short enough that calls between them would show. */
#define HOT static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(condition, 1)
#define UNLIKELY(condition) __builtin_expect(condition, 0)

#endif
