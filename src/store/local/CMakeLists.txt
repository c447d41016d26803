target_sources(ration_objects PRIVATE
    arena.c arrive.c block.c create.c file.c hold.c host.c journal.c ledger.c lock.c logs.c
    memory.c mend.c presence.c quick.c ring.c shape.c shard.c slots.c state.c take.c
    undo.c upkeep.c verify.c)

# Lets a prefetch ask for a cache line to write. Processors without the instruction ignore it.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(ration_objects PRIVATE -mprfchw)
endif()
