extends "usable_object.gd"
## The charger needs power, and then a user who takes the battery.

const POCKETS := "extends KCC\nfunc add_item(_item): return true"


func check_result(subject: Object):
	if subject is KCC:
		return
	var user := await add_user()
	test.check_eq(user.interact(subject).message, "No power")
	subject.has_power = true
	test.check(not user.interact(subject).succeeded)
	user.get_parent().set_script(test.script_from(POCKETS))
	test.check(user.interact(subject).succeeded)
