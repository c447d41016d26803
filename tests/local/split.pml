/* A model of a shard's lock, its take-over from a dead holder, and its split inside a take:
 * src/store/local/table/{lock,shard,directory}.c and file/grow.c.
 *
 * There are two keys and two shards. At first shard 0 has both keys, and shard 1 is beyond the end of
 * the file. A split gives it key 1.
 * A process may be killed between any two steps, and nothing tells the others but the
 * kernel, when they ask.
 *
 * Each WITHOUT_... leaves out one step, and the check then has to fail. */
#define PROCESSES 3
#define KILLS 2
#define NONE 0

byte lock[2];
byte end[2] = {2, 2}; /* a shard has the keys below this */
bool is_linked;       /* shard 0's `next` */
bool has_heir;
byte claimed;         /* how many shards have been added to the file */

/* Of a key in a shard: index 2 * shard + key. */
bool has_slot[4] = {true, true, false, false};
byte count[4];
bool is_journaled[2];
byte saved_index[2], saved_count[2];

bool is_dead[PROCESSES + 1];
byte kills;
byte counted[2]; /* the takes that have been committed */

inline finish_split() {
    if
    :: shard == 0 && has_heir && is_linked ->
#ifndef WITHOUT_LOWERING_THE_END
        end[0] = 1;
#endif
#ifndef WITHOUT_DROPPING_STRANGERS
        has_slot[1] = false;
#endif
        has_heir = false
    :: else
    fi
}

inline take_over() {
#ifndef WITHOUT_ROLLING_BACK
    if
    :: is_journaled[shard] ->
        count[saved_index[shard]] = saved_count[shard];
        is_journaled[shard] = false
    :: else
    fi;
#endif
#ifndef WITHOUT_FINISHING_A_DEAD_SPLIT
    finish_split();
#endif
    skip
}

inline acquire() {
    do
    :: atomic { lock[shard] == NONE -> lock[shard] = me }; break
    :: atomic { lock[shard] != NONE -> holder = lock[shard] };
        if
#ifdef WITHOUT_ASKING_THE_KERNEL
        :: true ->
#else
        :: is_dead[holder] ->
#endif
#ifdef WITHOUT_COMPARING_THE_HOLDER
            lock[shard] = me; holder = NONE; take_over(); break
#else
            if
            :: atomic { lock[shard] == holder -> lock[shard] = me; holder = NONE };
                take_over();
                break
            :: atomic { lock[shard] != holder -> holder = NONE }
            fi
#endif
        :: atomic { !is_dead[holder] -> holder = NONE }
        fi
    od
}

inline enter() {
    do
    :: shard = (key < end[0] -> 0 : 1);
        assert(shard == 0 || is_linked);
        acquire();
#ifdef WITHOUT_CHECKING_THE_END_AGAIN
        break
#else
        if
        :: key < end[shard] -> break
        :: else -> lock[shard] = NONE
        fi
#endif
    od
}

inline copy_to_heir() {
    has_slot[3] = has_slot[1];
    count[3] = count[1]
}

inline split() {
#ifndef WITHOUT_KEEPING_THE_HEIR
    if
    :: !has_heir -> atomic { claimed++; has_heir = true } /* in the space's journal */
    :: else
    fi;
#else
    atomic { claimed++; has_heir = true };
#endif
#ifdef WITHOUT_COPYING_BEFORE_LINKING
    is_linked = true;
    copy_to_heir();
#else
    copy_to_heir();
    is_linked = true;
#endif
    finish_split()
}

inline take() {
    atomic {
        index = 2 * shard + key;
        assert(lock[shard] == me);
        assert(has_slot[index] && count[index] == counted[key]);
        /* No key is in two shards, and no space is stranded. */
        assert(shard == 1 || end[0] == 2 || !has_slot[1]);
        assert(claimed <= 1)
    };
#ifndef WITHOUT_THE_JOURNAL
    atomic { saved_index[shard] = index; saved_count[shard] = count[index]; is_journaled[shard] = true };
#endif
    count[index]++;
    atomic { is_journaled[shard] = false; counted[key]++; saved_index[shard] = 0; saved_count[shard] = 0 }
}

active [PROCESSES] proctype taker() {
    byte me = _pid + 1, key, shard, holder, index;
    {
        if
        :: key = 0
        :: key = 1
        fi;
        enter();
        if
        :: shard == 0 && end[0] == 2 -> split(); lock[shard] = NONE; enter()
        :: true
        fi;
        take();
        lock[shard] = NONE
    } unless { is_dead[me] };
    /* States that differ only in what an ended process knew are then one. */
    atomic { key = 0; shard = 0; holder = NONE; index = 0 }
}

/* The processes are alike, so it is enough that the first ones die, in order. */
active proctype killer() {
    do
    :: atomic { kills < KILLS -> kills++; is_dead[kills] = true }
    :: break
    od
}
