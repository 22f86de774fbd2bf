extends "../stage.gd"
## The prompt has a component to show, and an input action to name.


func make_base(kind: String) -> Node:
	InputMap.add_action(&"use")
	test.test_runner.clean_ups.append(InputMap.erase_action.bind(&"use"))
	var character := super(kind)
	character.add_child(NsInteractionComponent.new())
	return character


func check_result(subject: Object):
	var label: Label = subject.prompt.get_node("%Refusal")
	test.check(label.is_visible_in_tree())
	test.check_eq(label.text, "Your pockets are full")
