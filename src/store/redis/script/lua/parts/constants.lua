-- What all modules know. The build puts it inside define(), where it costs the fast path nothing.

-- A state, as the field "states" of a hash lists it: its id, its expiry and two numbers.
local STATE, STATE_SIZE = '<c8dI4I4', 24
local BLOCK_ID, OFFENCES_ID = 'x\0\0\0\0\0\0\0', 'o\0\0\0\0\0\0\0'
local MOVING_ID = 'V\0\0\0\0\0\0\0' -- see scripts/move.lua
local LAST_TIME, MAX_COUNT, NO_NONCE = 2 ^ 54, 2147483647, '\0\0\0\0\0\0\0\0'

