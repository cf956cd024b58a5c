function onMessage(name, data)
    if name == "joint_broken" then
        local news = string.format("The middle hinge broke under %.0f kN.", data.force / 1000)
        gameObject.getObject("caption").set("text", "value", news)
    end
end
