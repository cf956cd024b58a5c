function init() print(properties.word, #properties.list) end
