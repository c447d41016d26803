target_sources(ration_objects PRIVATE
    arena.c arrive.c block.c create.c file.c hold.c host.c journal.c ledger.c lock.c logs.c
    memory.c mend.c presence.c quick.c ring.c shape.c shard.c slots.c state.c take.c
    undo.c upkeep.c verify.c)
