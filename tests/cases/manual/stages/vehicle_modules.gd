extends "../stage.gd"


## `vehicle/test_scripts.gd` checks the page's motor.
func check_result(subject: Object):
	if subject is NsVehicle:
		Input.action_press("boost")
		await test.seconds(1.0)
		Input.action_release("boost")
		test.check_between(subject.speed, 6.0, 8.0, "a second at 8 m/s², less the resistance")
