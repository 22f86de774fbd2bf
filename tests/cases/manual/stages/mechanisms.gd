extends "../stage.gd"
## Only the lever opens the door.


func check_result(subject: Object):
	test.check(not subject.door.open())
	subject.lever.open()
	await test.seconds(1.5)
	test.check_near(subject.door.travel, subject.door.angle, 0.001)
