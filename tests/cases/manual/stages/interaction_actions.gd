extends "usable_object.gd"
## The repair takes two seconds, and the keypad takes only its code.


func check_result(subject: Object):
	var user := await add_user()
	var run := user.interact(subject)
	if "is_running" in subject:
		await test.seconds(1.8)
		test.check(not subject.is_running)
		await test.seconds(0.4)
		test.check(subject.is_running)
	else:
		user.send_data("4711")
		await test.ticks(2)
		test.check_eq(run.message, "Wrong code")
		run = user.interact(subject)
		user.send_data(subject.CODE)
		await test.ticks(2)
		test.check(run.succeeded)
