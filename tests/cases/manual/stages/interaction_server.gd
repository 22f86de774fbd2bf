extends "usable_object.gd"
## The safe opens only for a user with the key.


func check_result(subject: Object):
	var user := await add_user()
	test.check_eq(user.interact(subject).message, "You need the key")
	subject.key_holders.append(user.get_parent())
	test.check(user.interact(subject).succeeded)
