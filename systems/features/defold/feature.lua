-- Adds Defold's globals and callbacks.
require "defold.messages"
require "defold.go"
