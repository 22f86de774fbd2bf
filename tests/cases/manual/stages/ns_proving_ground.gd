extends "../stage.gd"
## Gives the example a car, and waits until that has been measured.


func _ready():
	# The proving ground brings its own floor.
	get_child(0).free()


func argument_for(_argument: Dictionary) -> Variant:
	return load(ADDON % "vehicles/kart")


func check_result(subject: Object):
	var results: Dictionary = await subject.get_child(0).finished
	test.check(results, "there are results")
	# The proving ground cannot be freed while it emits its signal.
	await test.ticks(1)
