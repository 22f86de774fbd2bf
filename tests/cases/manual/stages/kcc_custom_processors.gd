extends "../stage.gd"
## The jetpack lifts, the boost is clamped, and the mud forbids sprinting.


func check_result(subject: Object):
	var character: KCC = get_node("KCC")
	if "thrust" in source:
		character.set_input(&"thrust", true)
		await test.seconds(1.0)
		test.check(character.position.y > 5.0)
		test.check_near(character.data.get_state(&"fuel", subject), 0.5, 0.05)
	elif "boost" in source:
		character.set_input(&"boost", 100.0)
		await test.seconds(1.0)
		test.check_near(character.velocity.length(), 15.0, 0.01)
	else:
		character.set_input(&"sprint", true)
		await test.seconds(1.0)
		test.check_near(character.velocity.length(), 2.5, 0.01)
