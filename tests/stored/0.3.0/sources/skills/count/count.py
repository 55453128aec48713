print('{"count": 3}')
