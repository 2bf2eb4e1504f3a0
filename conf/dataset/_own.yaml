# kgx train dataset=./my/facts.csv
name: null
path: null
