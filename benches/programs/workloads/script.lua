-- Calls, sorts, matches and compiles.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local words, seen, state = {}, {}, 1
for i = 1, 20000 do
  state = (state * 1103515245 + 12345) % 2147483648
  words[i] = string.format("%x-%d", state, i % 97)
  seen[words[i]] = i
end
table.sort(words)
local text = table.concat(words, " "):gsub("(%x+)-(%d+)", "%2:%1")
local sum = 0
for value in coroutine.wrap(function() for i = 1, 20000 do coroutine.yield(i / 3) end end) do sum = sum + value end
for i = 1, 500 do sum = sum + load("local a = ... return a * " .. i .. " // 7")(i) end
print(fib(24), #text, seen[words[1]], sum)
