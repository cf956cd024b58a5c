-- Adds Defold's globals and callbacks.
require "defold.messages"
require "defold.go"
require "defold.bullet3d_settings"
