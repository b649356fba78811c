"""How a conversation is put to each kind of model server, and how its answer is read."""
