-- Take back one worker's leases.
-- In:  {worker, pace}

for _, token in ipairs(call('HKEYS', prefix .. 'leases')) do
  if string.sub(token, 1, #input.worker + 1) == input.worker .. '.' then
    return_lease(token, lease_of(token), input.pace)
  end
end
save()
