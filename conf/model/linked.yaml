# @package _global_
# kgx train dataset=fb15k model=linked
# ComplEx, plus what the facts that already join two entities say of another.
about:
  like: complex
  tasks: [link_prediction]
model:
  name: linked
