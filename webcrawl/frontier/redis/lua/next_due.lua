-- Out: when the first entry on the shelf is due, or ''

return call('ZRANGE', prefix .. 'dues', 0, 0, 'WITHSCORES')[2] or ''
