extends "../stage.gd"
## Gives the example a crate that can be carried.


func argument_for(_argument: Dictionary) -> Variant:
	var crate := add_node("Crate")
	crate.add_child(NsCarryable.new(), true)
	return crate
