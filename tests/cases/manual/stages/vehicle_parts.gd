extends "../stage.gd"


func check_result(subject: Object):
	if subject is NsVehicle:
		Input.action_press("raise")
		await test.seconds(3.0)
		Input.action_release("raise")
		test.check_near(subject.arm.travel, deg_to_rad(60.0), 0.001)
	else:
		subject.get_parent().throttle = 1.0
		await test.seconds(1.0)
		test.check(absf(subject.rotation.z) > 0.1, "the needle turns")
