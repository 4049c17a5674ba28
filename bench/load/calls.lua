-- For wrk with one thread: sends tools/call with a new id each time, and checks every reply.
-- Arguments: the body, in which $ID stands for the id and then for the text; the first id; the length of the padding.

local head, middle, tail, last, pad
local awaited = {}
local threads = {}
wrong, sample = 0, ""

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  -- Ids have nine digits throughout, so the length of the body never changes.
  local mark = "#########"
  local template = wrk.format("POST", nil, nil, (args[1]:gsub("%$ID", mark)))
  head, middle, tail = template:match("^(.*)" .. mark .. "(.*)" .. mark .. "(.*)$")
  last, pad = tonumber(args[2]), tonumber(args[3])
end

function request()
  last = last + 1
  local id = tostring(last)
  awaited[id] = true
  return head .. id .. middle .. id .. tail
end

-- A right reply has an id that is still awaited, and a whole text that begins with that id.
local function is_right(status, body)
  local _, before_id = body:find('"id":', 1, true)
  local _, before_text = body:find('"text":"', 1, true)
  if status ~= 200 or not before_id or not before_text then return false end
  local id = body:sub(before_id + 1, before_id + 9)
  local was_awaited = awaited[id]
  awaited[id] = nil
  return was_awaited
    and body:sub(before_text + 1, before_text + 9) == id
    and body:find('"', before_text + 1, true) == before_text + 10 + pad
end

function response(status, _, body)
  if not is_right(status, body) then
    wrong = wrong + 1
    sample = status .. " " .. body:sub(1, 300)
  end
end

function done(summary, latency)
  local errors, thread = summary.errors, threads[1]
  io.stderr:write(thread:get("sample"))
  print(string.format('{"calls":%d,"wrong":%d,"seconds":%f,"p50Us":%d,"p99Us":%d}',
    summary.requests,
    thread:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(50), latency:percentile(99)))
end
