extends "../stage.gd"
## The player's script walks, sprints and jumps.


func check_result(subject: Object):
	var character: KCC = subject
	var jumps := test.record(character.jumped)
	Input.action_press("forward")
	await test.seconds(0.5)
	test.check_near(character.velocity, Vector3.FORWARD * 5.0, 0.01)
	Input.action_press("sprint")
	await test.seconds(0.5)
	test.check_near(character.velocity, Vector3.FORWARD * 5.0 * 1.6, 0.01)
	await test.frames(1)
	Input.action_press("jump")
	await test.seconds(0.2)
	test.check_eq(jumps.size(), 1)
	for action in ["forward", "sprint", "jump"]:
		Input.action_release(action)
