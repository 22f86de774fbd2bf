extends "../stage.gd"
## Pulls the lever.


func check_result(subject: Object):
	test.check(not subject.gate.is_open(), "the gate starts closed")
	subject.lever.open()
	await test.seconds(0.5)
	test.check(subject.gate.travel > 0.0, "the gate opens")
