# kgx train dataset=./my/folder
name: null
path: null
