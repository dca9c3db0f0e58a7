-- Set what each queued entry takes off its host's priority.
-- In:  the weight

if input ~= weight then
  weight = input
  call('SET', prefix .. 'weight', weight)
  for _, member in ipairs(call('ZRANGE', prefix .. 'ripe', 0, -1)) do
    host_named(string.sub(member, DUE_WIDTH + 1))
  end
  save()
end
