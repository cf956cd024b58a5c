-- os.time and os.date, on game time. They work in UTC and in English, because C's differ from system to system.
local args = require "arguments"
local context = require "context"
local errors = require "errors"
local G = require "globals"
local settings = require "settings"
local traversal = require "traversal"
local format = string.format

local DAY, MOST_SECONDS = 86400, 1 << 55
local WEEKDAYS = { "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday" }
local MONTHS = { "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
  "November", "December" }

local function now() return settings.seed + math.floor(context.time) end

-- Days since 1970. Years are counted from March here, which puts a leap day last.
local function days_to(year, month, day)
  year, month = year + (month - 3) // 12, (month - 3) % 12
  return 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
end

local function date_of(seconds)
  local days = seconds // DAY
  local year, month = 1971 + days * 400 // 146097, 12
  while days_to(year, 1, 1) > days do year = year - 1 end
  while days_to(year, month, 1) > days do month = month - 1 end
  return { year = year, month = month, day = days - days_to(year, month, 0), yday = days - days_to(year, 1, 0),
    wday = (days + 4) % 7 + 1, hour = seconds // 3600 % 24, min = seconds // 60 % 60, sec = seconds % 60, isdst = false }
end

local function whole(name, value, most) return args.whole(name, tonumber(value) and tonumber(value) // 1 or value, -most, most) end

local function time(date)
  if date == nil then return now() end
  args.table("os.time", date)
  local function field(name, default) return whole("os.time: the field " .. name, date[name] or default, 1 << 29) end
  local seconds = days_to(field("year"), field("month"), field("day")) * DAY
    + field("hour", 12) * 3600 + field("min", 0) * 60 + field("sec", 0)
  for name, value in traversal.pairs(date_of(seconds)) do date[name] = value end
  return seconds
end

local SHORTHANDS = { c = "%a %b %e %H:%M:%S %Y", D = "%m/%d/%y", F = "%Y-%m-%d", h = "%b", r = "%I:%M:%S %p", R = "%H:%M",
  T = "%H:%M:%S", x = "%m/%d/%y", X = "%H:%M:%S", n = "\n", t = "\t", z = "+0000", Z = "UTC" }

local function conversions(seconds)
  local d = date_of(seconds)
  local function two(number) return format("%02d", number) end
  local since_monday = (d.wday + 5) % 7
  local thursday = date_of(seconds + (3 - since_monday) * DAY) -- an ISO week belongs to the year of its Thursday
  return {
    a = string.sub(WEEKDAYS[d.wday], 1, 3), A = WEEKDAYS[d.wday], b = string.sub(MONTHS[d.month], 1, 3), B = MONTHS[d.month],
    C = two(d.year // 100), y = two(d.year % 100), Y = d.year, m = two(d.month), d = two(d.day), e = format("%2d", d.day),
    H = two(d.hour), I = two((d.hour - 1) % 12 + 1), M = two(d.min), S = two(d.sec), p = d.hour < 12 and "AM" or "PM",
    j = format("%03d", d.yday), u = since_monday + 1, w = d.wday - 1,
    U = two((d.yday + 7 - d.wday) // 7), W = two((d.yday + 6 - since_monday) // 7),
    g = two(thursday.year % 100), G = thursday.year, V = two((thursday.yday + 6) // 7), ["%"] = "%",
  }
end

local function spell(template, values)
  return (string.gsub(template, "%%[EO]?(.?)", function(letter)
    return values[letter] or SHORTHANDS[letter] and spell(SHORTHANDS[letter], values)
      or errors.fail("bad argument #1 to 'date' (invalid conversion specifier '%%%s')", letter)
  end))
end

local function date(template, seconds)
  template = string.gsub(args.text("os.date", template or "%c"), "^!", "")
  seconds = whole("os.date's time", seconds or now(), MOST_SECONDS)
  return template == "*t" and date_of(seconds) or spell(template, conversions(seconds))
end

G.os = {
  clock = function() return context.time end,
  time = time,
  date = date,
  difftime = function(later, earlier)
    return whole("os.difftime", later, MOST_SECONDS) - whole("os.difftime", earlier or 0, MOST_SECONDS) + 0.0
  end,
}
