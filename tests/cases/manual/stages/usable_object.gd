extends "../stage.gd"
## What the stages of the interaction pages share. It is not the stage of any page.


func make_base(kind: String) -> Node:
	if kind == "StaticBody3D":
		return Level.box(Vector3.ONE, Vector3(0, 0.5, -1.5))
	return super(kind)


## An object's signal handlers run when the stage uses it.
func is_called_by_test(subject: Object, method: String) -> bool:
	return not method.begins_with("_") and super(subject, method)


## Adds a character that stands within reach of the example's object, and returns its component.
func add_user() -> NsInteractionComponent:
	var character := KCC.new()
	var component := NsInteractionComponent.new()
	component.position.y = 1.1
	character.add_child(component)
	add_child(character)
	await test.ticks(2)
	return component


## Adds an object that can be used, and returns its actor.
func add_object(place: Vector3) -> NsInteractableActor:
	var body := Level.box(Vector3.ONE, place)
	var actor := NsInteractableActor.new()
	body.add_child(actor)
	add_child(body)
	await test.ticks(2)
	return actor
