- insert:
    - id: neighbour
      name: dsh-neighbour
