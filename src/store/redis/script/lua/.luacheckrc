-- What Redis gives a script, and what the build joins to each file from prelude.lua.
std = 'lua51'
max_line_length = 100
read_globals = {'redis', 'struct', 'KEYS', 'ARGV', 'STATE', 'STATE_SIZE', 'BLOCK_ID', 'LAST_TIME',
                'MAX_COUNT'}
files['prelude.lua'] = {ignore = {'211', '221'}}
