-- What Redis gives a script, and what the build joins to each file from parts/.
std = 'lua51'
max_line_length = 100
read_globals = {'redis', 'struct', 'KEYS', 'ARGV', 'STATE', 'STATE_SIZE', 'BLOCK_ID', 'OFFENCES_ID',
                'MOVING_ID', 'LAST_TIME', 'MAX_COUNT', 'NO_NONCE', 'server_time', 'format', 'expire'}
files['parts'] = {ignore = {'211', '221', '241'}}
