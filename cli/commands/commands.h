/* The subcommands. Each returns its exit status. */
#ifndef CLI_COMMANDS_COMMANDS_H
#define CLI_COMMANDS_COMMANDS_H

/* counts.c */
int command_take(void);
int command_peek(void);
int command_give_back(void);
int command_settle(void);
int command_release(void);
int command_extend(void);
int command_clear(void);

/* blocks.c */
int command_block(void);
int command_unblock(void);
int command_blocks(void);
int command_tier(void);

/* policies.c */
int command_status(void);
int command_explain(void);
int command_check(void);

/* store.c */
int command_stats(void);
int command_resize(void);
int command_verify(void);
int command_purge(void);

/* Each in the file of its name. */
int command_run(void);
int command_replay(void);
int command_suggest(void);
int command_propose(void); /* for suggest --policy-file, once the gateway is open */
int command_serve(void);
int command_top(void);

#endif
