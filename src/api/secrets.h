/* Format 2 kept a secret key as it came. A call that brings the key moves its state to the digest.
 * These do so for keys whose text the store itself still has. */
#ifndef RATION_SECRETS_H
#define RATION_SECRETS_H

#include "config/policy.h"

ration_status secrets_digest_all(ration_store *store, const ration_config *config,
                                 ration_error *error);

/* Only those that are stored as this key now. False if there were none, or the store cannot say. */
bool secrets_digest_key(ration_store *store, const ration_policy *policy, const void *key,
                        size_t key_len);

#endif
