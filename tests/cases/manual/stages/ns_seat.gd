extends "../stage.gd"
## Waits until the guest has got up again.


func check_result(subject: Object):
	test.check(subject.seat.occupant, "the guest sits")
	await test.seconds(5.0)
	test.check(not subject.seat.occupant, "the guest has got up")
