-- KEYS: a key's side hash and, outside a policy, its counter.
redis.call('UNLINK', unpack(KEYS))
return '1'
