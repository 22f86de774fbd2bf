@tool
extends RefCounted
## Keeps Godot from crashing at the end of a project's first import.
##
## When the editor finds a new extension, it loads its help again on a thread. That thread ends by
## queuing a call that adds the extension's classes to the help. An editor that quits at once, as it
## does after [code]--import[/code], frees the help first and then runs the call, which crashes.
## If the thread has ended before the editor quits, the call runs in time.


## Blocks until the editor's help is loaded. Scripts have no method for that, but the inspector
## waits for the help before it shows the properties of an object.
static func wait() -> void:
	var inspector := EditorInterface.get_inspector()
	var shown := inspector.get_edited_object()
	var any_object := Resource.new()
	inspector.edit(any_object)
	inspector.edit(shown)
