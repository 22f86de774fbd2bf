extends "../stage.gd"
## The player walks for two seconds, and then reads the keys again.


func check_result(subject: Object):
	await test.seconds(2.5)
	test.check_near(subject.player.position.z, -10.0, 0.5)
	test.check(subject.player.reads_input)
