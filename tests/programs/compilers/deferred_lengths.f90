! Correct: strings whose length is deferred, alone and in an array.
! stdout: wxyz def
program main
  character(:), allocatable :: word, words(:)
  word = 'abcd'
  words = ['abc', 'xxx']
  !$omp target map(tofrom: word, words)
  word(:) = 'wxyz'
  words(2) = 'def'
  !$omp end target
  print '(a, 1x, a)', word, words(2)
end program
